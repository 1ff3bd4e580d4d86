"""Outside models that find instances: their files, their decoding, and the masks drawn from them."""
