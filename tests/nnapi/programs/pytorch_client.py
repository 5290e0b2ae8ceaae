"""Runs a small CNN in PyTorch, on its own kernels and through its NNAPI backend, and prints both answers."""

import json

import torch
from torch import nn
from torch.backends._nnapi.prepare import convert_model_to_nnapi

torch.manual_seed(0)
network = nn.Sequential(
    *(
        nn.Conv2d(3, 8, 3, stride=2, padding=1),
        nn.ReLU(),
        nn.Conv2d(8, 8, 3, padding=1, groups=8),
        nn.Hardtanh(0.0, 6.0),
    ),
    *(nn.MaxPool2d(2), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 10), nn.Softmax(1)),
).eval()
answers = []
with torch.no_grad():
    for channels_last in (False, True):
        image = 20 * torch.randn(1, 3, 16, 16)
        if channels_last:
            image = image.contiguous(memory_format=torch.channels_last)
            image.nnapi_nhwc = True
        converted = convert_model_to_nnapi(torch.jit.trace(network, image), image)
        answers.append({"own": network(image).tolist(), "nnapi": converted(image).tolist()})
print(json.dumps(answers))  # noqa: T201
