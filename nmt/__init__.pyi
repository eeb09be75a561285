from .folder import describe_translator as describe_translator
from .settings import PRESETS as PRESETS
from .settings import Search as Search
from .settings import Settings as Settings
from .training.run import train as train
from .translator import Alignment as Alignment
from .translator import Translation as Translation
from .translator import Translator as Translator
