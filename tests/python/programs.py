"""Small networks for plain torch.export. As a script, it writes those of tests/data/models: programs.py DIRECTORY"""

import json
import sys
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import nn

SHAPE = [3, 8, 8]
CARD = {"format": 1, "shape": SHAPE, "predicts": "velocity", "path": {"kind": "linear"}}
LABELLED_CARD = CARD | {"labels": ["a", "b"], "null_label": 2}


class UNet(nn.Module):
    """Has each pattern that the fused operators take."""

    def __init__(self):
        super().__init__()
        self.time, self.label = nn.Linear(4, 16), nn.Embedding(3, 16)
        self.register_buffer("frequencies", torch.tensor([1.0, 3.0]), persistent=False)
        self.first, self.last = nn.Conv2d(3, 8, 3, padding=1), nn.Conv2d(8, 3, 3, padding=1)
        self.norm, self.token_norm, self.projection = nn.GroupNorm(2, 8), nn.LayerNorm(8), nn.Linear(8, 24)

    def forward(self, x, t, label):
        phase = t[:, None] * self.frequencies * torch.tensor(2.0)
        scale, shift = (self.time(torch.cat([phase.sin(), phase.cos()], 1)) + self.label(label))[..., None, None].chunk(2, 1)
        h = F.silu(self.norm(self.first(x)) * (1 + scale) + shift)
        tokens = self.token_norm(F.avg_pool2d(h, 2).flatten(2).transpose(1, 2))
        q, k, v = self.projection(tokens).view(x.shape[0], 16, 3, 2, 4).permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(q, k, v).transpose(2, 3).reshape(x.shape[0], 8, 4, 4)
        return self.last(h + F.interpolate(attended, scale_factor=2.0))


class Features(nn.Module):
    def __init__(self):
        super().__init__()
        self.convolution = nn.Conv2d(3, 2, 3, stride=2)

    def forward(self, x):
        return self.convolution(x).tanh().view(x.shape[0], -1)


def make_network(kind, *arguments):
    torch.manual_seed(0)
    return kind(*arguments).eval()


def make_example(batch, input_count):
    return (torch.randn(batch, *SHAPE), torch.rand(batch), torch.zeros(batch, dtype=torch.long))[:input_count]


def export_network(network, example, batch=None):
    """`batch` is a torch.export.Dim, or None for the example's size alone."""
    return torch.export.export(network, example, dynamic_shapes=batch and [{0: batch}] * len(example))


def save_program(program, file, card=None):
    torch.export.save(program, file, extra_files=card and {"flowcurve.json": json.dumps(card)})
    return file


if __name__ == "__main__":
    version = ".".join(torch.__version__.split(".")[:2])
    for name, kind, input_count, batch, card in [("unet", UNet, 3, torch.export.Dim("batch"), LABELLED_CARD),
                                                 ("unet-fixed", UNet, 3, None, LABELLED_CARD),
                                                 ("features", Features, 1, None, None)]:
        program = export_network(make_network(kind), make_example(2, input_count), batch)
        for node in program.graph.nodes:
            node.meta.pop("stack_trace", None)
        save_program(program, Path(sys.argv[1], f"{name}-{version}.pt2"), card)
