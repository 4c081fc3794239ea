"""A small convolutional network for images of 28 × 28 pixels."""

from torch import nn


class SmallConvNet(nn.Sequential):
    def __init__(self, channels=8, classes=10):
        super().__init__(
            nn.Conv2d(1, channels, kernel_size=5, stride=2),
            nn.BatchNorm2d(channels),
            nn.ReLU(),
            nn.Conv2d(channels, 2 * channels, kernel_size=3, stride=2),
            nn.ReLU(),
            nn.Flatten(),
            nn.Dropout(0.1),
            nn.Linear(2 * channels * 5 * 5, classes),
        )
