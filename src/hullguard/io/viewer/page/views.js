// The camera views, upright and with their silhouettes.

import { byId, bytesOf, cssColour, element } from "./dom.js";

export class Views {
  constructor(room) {
    this.room = room;
    this.figures = (room.camera_views ? room.cameras : []).map(({ view_size, upright_turns }) => {
      const [width, height] = upright_turns % 2 ? view_size.toReversed() : view_size;
      return element("figure", "", Object.assign(element("canvas"), { width, height }), element("figcaption"));
    });
    byId("views").append(...(room.camera_views ? this.figures : [element("p", "", "Camera views are switched off.")]));
  }

  showFaults(faults) {
    this.figures.forEach((figure, n) => {
      const { name } = this.room.cameras[n];
      const kinds = faults.filter((fault) => fault.camera === name).map((fault) => fault.kind);
      figure.classList.toggle("faulty", kinds.length > 0);
      figure.lastChild.textContent = [name, ...kinds].join(" · ");
    });
  }

  show(views) {
    return Promise.all(views.map((view, n) => this.#draw(this.figures[n].firstChild, this.room.cameras[n], view)));
  }

  async #draw(canvas, { view_size: [width, height], upright_turns }, { jpeg, outlines }) {
    const picture = jpeg && (await createImageBitmap(new Blob([bytesOf(jpeg)], { type: "image/jpeg" })));
    const pen = canvas.getContext("2d"), colour = this.room.colours.silhouette;
    pen.reset();
    pen.translate(canvas.width / 2, canvas.height / 2);
    pen.rotate((-upright_turns * Math.PI) / 2);
    pen.translate(-width / 2, -height / 2);
    if (picture) {
      pen.drawImage(picture, 0, 0);
      picture.close();
    }
    const path = new Path2D(outlines.map((ring) => `M${ring.join(" ")}Z`).join(""));
    Object.assign(pen, { fillStyle: cssColour(colour, 0.35), strokeStyle: cssColour(colour), lineWidth: 2, lineJoin: "round" });
    pen.fill(path, "evenodd");
    pen.stroke(path);
  }
}
