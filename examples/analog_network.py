"""How a small network's outputs drift on PCM crossbars, and which layer loses most."""

import pandas as pd
import torch
from torch import nn

import nonvol.torch

torch.manual_seed(0)
model = nn.Sequential(nn.Conv2d(1, 8, 3), nn.ReLU(), nn.Flatten(), nn.Linear(8 * 6 * 6, 10)).eval()
images = torch.rand(32, 1, 8, 8)

analog = nonvol.torch.convert(model, device="pcm")
with torch.no_grad():
    exact = model(images)
    for age, seconds in {"a second": 1, "a day": 86_400, "a year": 31_557_600}.items():
        nonvol.torch.set_time(analog, seconds)
        print(f"After {age}, the error is {(analog(images) - exact).norm() / exact.norm():.1%}")
print(pd.DataFrame(nonvol.torch.report(analog))[["layer", "arrays", "relative_error", "energy_pj"]])
