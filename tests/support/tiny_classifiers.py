"""Real Hugging Face classifiers, small enough to make in a test."""

import pytest

WORDS = [
    "you",
    "are",
    "a",
    "nice",
    "idiot",
    "day",
    "the",
    "writer",
    "is",
    "being",
    "rude",
    "and",
    "abusive",
    ".",
]


def save_classifier(folder, labels, *, family="Bert", head=True, **settings):
    """Random weights, large enough that every word moves the verdict. It reads 32 positions."""
    torch = pytest.importorskip("torch")
    transformers = pytest.importorskip("transformers")
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    vocabulary = {word: index for index, word in enumerate(["<s>", "<pad>", "</s>", "<unk>", *WORDS])}
    words = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    words.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>", pair="<s> $A </s> $B </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    special = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    transformers.PreTrainedTokenizerFast(tokenizer_object=words, **special).save_pretrained(folder)

    if family == "Bart":
        sizes = {"d_model": 16, "init_std": 0.3}
        for side in ("encoder", "decoder"):
            sizes |= {f"{side}_layers": 1, f"{side}_attention_heads": 2, f"{side}_ffn_dim": 16}
    else:
        sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
        sizes["initializer_range"] = 0.3
    config = getattr(transformers, f"{family}Config")(
        vocab_size=len(vocabulary),
        max_position_embeddings=34,
        pad_token_id=1,
        id2label=dict(enumerate(labels)),
        **sizes | settings,
    )
    torch.manual_seed(0)
    model = getattr(transformers, f"{family}ForSequenceClassification")(config)
    model.save_pretrained(folder)
    if not head:
        model.base_model.save_pretrained(folder)
        config.architectures = [type(model).__name__]
        config.save_pretrained(folder)
    return folder


def verdicts(rater, texts):
    replies = dict(rater.model.answer_all([rater.request(text) for text in texts]))
    return [rater.read(replies[position]) for position in range(len(texts))]
