from .demo import demonstrate as demonstrate
from .exporting import aligned as aligned
from .exporting import distance_table as distance_table
from .predicting import predict_batches as predict_batches
from .protocol import Protocol as Protocol
from .streaming import write_parts as write_parts
from .tally import Tally as Tally
