"""Class scores and maps from a stock ImageNet classifier, for the test images of an OKD-CL folder.

python resnet_cams.py DATASET OUT
"""

import csv
import json
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import ResNetForImageClassification

MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])

dataset, out = map(Path, sys.argv[1:])
model = ResNetForImageClassification.from_pretrained("microsoft/resnet-50").eval()
head = model.classifier[-1]
class_to_id = json.loads((dataset / "class_mapping.json").read_text())["class_to_id"]
with (dataset / "class_names.csv").open() as file:
    classes = list(csv.DictReader(file))
ours = [class_to_id[row["synset"]] for row in classes]
theirs = [int(row["imagenet_index"]) for row in classes]

paths = sorted((dataset / "test").glob("*.JPEG"))
scores = np.full((len(paths), 100), -1e4, np.float32)  # an output without a class never wins
cams = np.zeros((len(paths), 100, 7, 7), np.float32)
for row, path in enumerate(paths):
    # The whole image, with no crop: a map must cover what its mask covers.
    image = Image.open(path).convert("RGB").resize((224, 224), Image.Resampling.BICUBIC)
    pixels = (np.asarray(image, np.float32) / 255 - MEAN) / DEVIATION
    with torch.inference_mode():
        features = model.resnet(torch.from_numpy(pixels).permute(2, 0, 1)[None]).last_hidden_state
        maps = torch.einsum("kc,chw->khw", head.weight[theirs], features[0])
        scores[row, ours] = (maps.mean((1, 2)) + head.bias[theirs]).numpy()
        cams[row, ours] = maps.numpy()

out.mkdir(parents=True, exist_ok=True)
np.save(out / "scores.npy", scores)
np.save(out / "cams.npy", cams)
(out / "sample_ids.txt").write_text("".join(f"{path.stem}\n" for path in paths))
