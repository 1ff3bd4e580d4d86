// Small helpers. Text only ever enters the page as text nodes, so a name can't become markup.

export const byId = (id) => document.getElementById(id);
export const cssColour = (rgb, alpha = 1) => `rgb(${rgb.join(" ")} / ${alpha})`;
export const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
export const personColour = (room, id) => room.colours.people.at((id - 1) % room.colours.people.length);
export const personName = (person) => `Person ${person.id}${person.seen ? "" : " (hidden)"}`;
export const objectName = (object) => `Object ${object.id}`;
// Rounded down, so that no distance reads as more than it is.
export const metres = (value) => `${(Math.floor(value * 100 + 1e-6) / 100).toFixed(2)} m`;

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// Leaves equal content alone, so that it can be selected and is not read aloud again.
export function fill(parent, children) {
  const same = children.length === parent.children.length && children.every((c, n) => c.isEqualNode(parent.children[n]));
  if (!same) parent.replaceChildren(...children);
}

export function fitToScreen(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
}

export function bytesOf(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
  return bytes;
}
