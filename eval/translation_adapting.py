"""--continue-from: a translator of one corpus is adapted to another, with and without a replay of its old text."""

from functools import cache, partial

from harness import Results, argument_parser
from translation_text import files, lines, scores

import nmt
from morphemb.cli.nmt import use_huge_pages


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--old", default="mixed")
    parser.add_argument("--new", default="tico19")
    parser.add_argument("--translator", help="one that is already trained on the old corpus")
    parser.add_argument("--device")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    use_huge_pages()
    work, data = options.work / f"translation-adapting-{options.new}", options.data
    work.mkdir(parents=True, exist_ok=True)
    train = partial(nmt.train, resume=True, device=options.device, threads=options.threads)

    @cache
    def earlier():
        if not options.translator:
            train(*(files(data, options.old, part) for part in ("train", "dev")), work / "earlier")
        return options.translator or work / "earlier"

    def on_both(translator):
        return {name: scores(translator, lines(data, vars(options)[name], "test")) for name in ("old", "new")}

    def adapted(name, replay):
        new = files(data, options.new, "train")
        return on_both(train(new, None, work / name, continue_from=earlier(), replay=replay))

    Results("translation_adapting", options.resume, options.only).measure(
        {
            "before": lambda: on_both(nmt.Translator.load(earlier(), options.device, options.threads)),
            "adapted": partial(adapted, "adapted", None),
            "with replay": partial(adapted, "replayed", files(data, options.old, "train")),
        }
    )


if __name__ == "__main__":
    main()
