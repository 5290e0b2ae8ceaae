"""Exports a trained ResNet-18 by both of PyTorch's exporters, and a ReLU6 network at opset 13, into a folder."""

import sys

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn


class Block(nn.Module):
    def __init__(self, before, after):
        super().__init__()
        stride = 1 if before == after else 2
        self.conv1, self.bn1 = nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after)
        self.conv2, self.bn2 = nn.Conv2d(after, after, 3, 1, 1, bias=False), nn.BatchNorm2d(after)
        shortcut = [nn.Conv2d(before, after, 1, stride, bias=False), nn.BatchNorm2d(after)]
        self.downsample = nn.Sequential(*shortcut) if stride > 1 else nn.Identity()

    def forward(self, x):
        return (self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())) + self.downsample(x)).relu()


class ResNet18(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(Block(max(width // 2, 64), width), Block(width, width)) for width in (64, 128, 256, 512)
        )
        self.fc = nn.Linear(512, 1000)

    def forward(self, x):
        x = nn.functional.max_pool2d(self.bn1(self.conv1(x)).relu(), 3, 2, 1)
        x = self.layer4(self.layer3(self.layer2(self.layer1(x))))
        return self.fc(nn.functional.adaptive_avg_pool2d(x, 1).flatten(1))


class Relu6Network(nn.Module):
    def __init__(self):
        super().__init__()
        depthwise = nn.Conv2d(16, 16, 3, 1, 1, groups=16)
        self.body = nn.Sequential(nn.Conv2d(3, 16, 3, 2, 1), nn.ReLU6(), depthwise, nn.ReLU6(), nn.AdaptiveAvgPool2d(1))
        self.head = nn.Linear(16, 10)

    def forward(self, x):
        x = self.body(x * 20)
        return self.head(x.view(x.size(0), -1))


folder = sys.argv[1]
torch.manual_seed(0)
resnet, picture = ResNet18().eval(), (torch.zeros(1, 3, 160, 160),)
resnet.load_state_dict(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
torch.onnx.export(resnet, picture, f"{folder}/resnet18-dynamo.onnx")
torch.onnx.export(resnet, picture, f"{folder}/resnet18-torchscript.onnx", dynamo=False)
options = {"dynamo": False, "opset_version": 13, "input_names": ["image"], "dynamic_axes": {"image": [0]}}
torch.onnx.export(Relu6Network().eval(), (torch.zeros(1, 3, 32, 32),), f"{folder}/relu6.onnx", **options)
