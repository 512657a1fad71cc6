from .base import Column as Column
from .base import Metric as Metric
from .base import NotMeasurable as NotMeasurable
from .base import Reading as Reading
from .standard.similarity import psnr as psnr
from .standard.similarity import ssim as ssim
