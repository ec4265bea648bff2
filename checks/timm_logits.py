"""Prints what timm's MobileNetV3-Small says for one class, and saves that network. tests/networks.rs calls it.

usage: timm_logits.py IMAGENET_WEIGHTS INPUTS ONE_CLASS_WEIGHTS

INPUTS holds patches of 128 rows, 512 columns and 3 channels, as 32-bit floats.
"""

import sys

import numpy as np
import timm
import torch
from safetensors.torch import load_file, save_file


def main(imagenet: str, inputs: str, one_class: str) -> None:
    weights = load_file(imagenet)
    network = timm.create_model("mobilenetv3_small_100").eval()
    network.load_state_dict(weights)
    patches = torch.from_numpy(np.fromfile(inputs, dtype="<f4").reshape(-1, 128, 512, 3)).permute(0, 3, 1, 2)
    print(network(patches)[:, 0].tolist())
    save_file({name: value[:1] if "classifier" in name else value for name, value in weights.items()}, one_class)


if __name__ == "__main__":
    main(*sys.argv[1:])
