#!/usr/bin/env python3
"""The steps of `flowcurve fit` in plain PyTorch: the same network, loss, clipping, Adam and running average.

    fit.py MODEL DATA.npy [--steps 300] [--batch 64]     prints the median milliseconds a step as JSON
"""
import argparse
import json
import statistics

import numpy as np
import torch
from peer import clock, load


def fit(args: argparse.Namespace) -> dict:
    network, card = load(args.model, args.device)
    data = torch.from_numpy(np.load(args.data)).to(args.device).view(-1, *card["shape"])
    weights = [weight.requires_grad_() for weight in network.parameters()]
    average = [weight.detach().clone() for weight in weights]
    adam = torch.optim.Adam(weights, 2e-4, betas=(0.9, 0.99), fused=True)
    times = []
    for _ in range(args.steps):
        start = clock()
        examples = data[torch.randint(len(data), [args.batch])]
        noise, t = torch.randn_like(examples), torch.rand(args.batch, device=args.device)
        labels = [torch.zeros_like(t, dtype=torch.long)] if card.get("labels") else []
        output = network(noise.lerp(examples, t.view(-1, *[1] * len(card["shape"]))), t, *labels)
        adam.zero_grad()
        torch.nn.functional.mse_loss(output, examples - noise).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1)
        adam.step()
        with torch.no_grad():
            torch._foreach_lerp_(average, weights, 1e-3)
        times.append(clock() - start)
    return {"step_ms": 1e3 * statistics.median(times)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("data")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--batch", type=int, default=64)
    print(json.dumps(fit(parser.parse_args())))
