"""The one task that the tiny pipelines are given."""

from tests.fakes import box_mask, picture

SOURCE, MASK, REFERENCE = picture(0, 64, 96), box_mask(64, 96), picture(1, 64, 32)
SOURCE[:, 60:] //= 8  # An edge for the ControlNet.
