from .plugin import Column as Column
from .plugin import Metric as Metric
from .plugin import NotMeasurable as NotMeasurable
from .plugin import Reading as Reading
from .similarity import psnr as psnr
from .similarity import ssim as ssim
