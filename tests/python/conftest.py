import functools
import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import comfy_hosts
import numpy as np
import pytest
import torch
from torch.export.pt2_archive._package import load_pt2

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "resources"))
torch.set_num_threads(1)


class Flowcurve:
    """The command line, in a folder of its own."""

    def __init__(self, folder):
        self.folder = folder

    def run(self, arguments):
        return subprocess.run([os.environ["FLOWCURVE"], *map(str, arguments), "--json", "--device", "cpu"], cwd=self.folder,
                              env=os.environ | {"XDG_CACHE_HOME": str(self.folder)}, capture_output=True, text=True)

    def __call__(self, *arguments):
        done = self.run(arguments)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def get_error(self, *arguments):
        """The one line with which the command refuses its input."""
        done = self.run(arguments)
        assert done.returncode == 2 and len(done.stderr.splitlines()) == 1, done.stderr
        return done.stderr

    def preset(self, **keys):
        file = self.folder / "preset.json"
        file.write_text(json.dumps({"format": 1, "solver": {"kind": "euler"}, **keys}))
        return file

    def sample(self, model, preset, noise, *options):
        np.save(self.folder / "noise.npy", noise.numpy())
        self("sample", "--model", model, "--preset", preset, "--noise", "noise.npy", "--out", "samples.npy", *options)
        return torch.from_numpy(np.load(self.folder / "samples.npy"))

    def code(self, to, preset, *options):
        """The names that the exported file defines."""
        self("export", "--preset", preset, "--to", to, "--out", "exported.py", *options)
        return runpy.run_path(str(self.folder / "exported.py"))


@pytest.fixture
def flowcurve(tmp_path):
    return Flowcurve(tmp_path)


@pytest.fixture(scope="session")
def comfy():
    return comfy_hosts.make_host()


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """A family's pipeline as (file, card), exported once."""
    import flowcurve_export
    import pipelines

    @functools.cache
    def export(family):
        file = tmp_path_factory.mktemp(family) / f"{family}.pt"
        prompts = [] if family in ("ddpm", "dit") else pipelines.PROMPTS
        return file, flowcurve_export.export_pipeline(pipelines.build(family), file, prompts=prompts)

    return export


def load_program(file, name="model"):
    """One program of an exported archive, as PyTorch's own reader gives it."""
    with open(file, "rb") as stream:
        return load_pt2(stream).exported_programs[name].module()


def assert_same(found, expected, tolerance=1e-4):
    """A random network that "predicts noise" gives samples in the hundreds, so the tolerance is relative above 1."""
    assert found.shape == expected.shape
    error = ((found.float() - expected).abs().max() / expected.square().mean().sqrt().clamp(min=1)).item()
    print(f"largest difference {error:.1e}")
    assert error <= tolerance


# Everything that a list cannot hold, and on a diffusion model a first input that is not the plain noise.
CURVED = {"nfe": 4, "solver": {"kind": "unipc"}, "time_offsets": [0.004, -0.02, 0.01],
          "path": {"kind": "bezier", "alpha": [0, 0.6, 0.8, 1], "sigma": [1, 0.4, 0.1, 0]}}
MIXTURES = {name: ROOT / f"tests/data/models/mixture-{name}.pt" for name in ("data", "noise", "reverse", "score", "v")}
MIXTURES["velocity"] = ROOT / "resources/models/mixture-velocity.pt"
