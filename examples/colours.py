"""Move the colours of one picture onto another's, pixel by pixel. Usage: python colours.py [FOLDER]"""

import sys
from pathlib import Path

from matplotlib import pyplot
from sklearn.datasets import load_sample_image

import wordmover as wm
from wordmover import plots

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
folder.mkdir(parents=True, exist_ok=True)

picture, palette = (load_sample_image(name)[::2, ::2] / 255 for name in ("china.jpg", "flower.jpg"))
source, target = (wm.Piles(each.reshape(-1, 3)) for each in (picture, palette))
plan = wm.move(source, target, cost="sqeuclidean")
recoloured = (plan.sparse_flow @ target.points / plan.source.mass[:, None]).reshape(picture.shape)
print(f"{len(source):,} pixels a side, and a squared distance of {plan.cost:.2f}")

figure, panels = pyplot.subplots(1, 3, figsize=(9, 2.3), layout="constrained")
images = {
    "The picture": picture,
    "The palette": palette,
    "The picture in that palette": recoloured.clip(0, 1),
}
for panel, (title, image) in zip(panels, images.items(), strict=True):
    panel.imshow(image)
    panel.set_title(title)
    panel.axis("off")
figure.savefig(folder / "colours.png")

brightness = (wm.Piles(each.mean(axis=2).ravel()) for each in (picture, palette))
plots.histograms(wm.move(*brightness), bins=16).figure.savefig(folder / "histograms.png")
