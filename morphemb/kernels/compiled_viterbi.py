"""viterbi.py's function as a kernel."""

from morphemb.kernels import viterbi
from morphemb.kernels.compiling import kernel

best_path = kernel()(viterbi.best_path)
