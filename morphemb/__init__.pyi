# The public names. Editors and type checkers read this file, and so does __init__.py, to load each on first use.
from .annotation.training import train_analyzer as train_analyzer
from .compare.bilingual.experiment import BilingualExperiment as BilingualExperiment
from .compare.similarity.experiment import SimilarityExperiment as SimilarityExperiment
from .compare.translation.experiment import TranslationExperiment as TranslationExperiment
from .corpus.build import build_corpus as build_corpus
from .corpus.corpus import Corpus as Corpus
from .corpus.statistics import describe_corpus as describe_corpus
from .embeddings.training.bilingual import train_bilbowa as train_bilbowa
from .embeddings.training.checkpoints import Checkpoints as Checkpoints
from .embeddings.training.monolingual import train as train
from .io.memory import Sentences as Sentences
from .io.parallel import read_parallel as read_parallel
from .languages.arabic.segmentation.joining import join_clitics as join_clitics
from .metrics.analogy import evaluate_analogy as evaluate_analogy
from .metrics.lemmas import evaluate_lemmas as evaluate_lemmas
from .metrics.lexicon import evaluate_lexicon as evaluate_lexicon
from .metrics.similarity import compare_similarity as compare_similarity
from .metrics.similarity import evaluate_similarity as evaluate_similarity
from .metrics.similarity_pairs import read_pairs as read_pairs
from .metrics.sts import evaluate_sts as evaluate_sts
from .runtime.errors import MorphembError as MorphembError
from .text.buckwalter import from_buckwalter as from_buckwalter
from .text.buckwalter import to_buckwalter as to_buckwalter
from .text.pipeline import Pipeline as Pipeline
from .text.pipeline import Token as Token
from .text.preprocess import preprocess as preprocess
from .text.preprocess import preprocess_parallel as preprocess_parallel
from .vectors.bilingual import BilingualVectors as BilingualVectors
from .vectors.bilingual import load as load
from .vectors.importing import import_vectors as import_vectors
from .vectors.queries import UnknownWordError as UnknownWordError
from .vectors.vectorizer import SentenceVectorizer as SentenceVectorizer
from .vectors.vectors import Vectors as Vectors

__version__: str
