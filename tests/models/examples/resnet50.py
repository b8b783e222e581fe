"""ResNet-50 from Hugging Face. Needs `transformers`."""

import torch
from transformers import AutoModelForImageClassification


def model():
    return AutoModelForImageClassification.from_pretrained("microsoft/resnet-50").eval()


def inputs():
    return (torch.randn(1, 3, 224, 224),)


inputs2 = inputs
