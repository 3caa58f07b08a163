"""Writes a checkpoint with DeBERTa-v3-base's shapes and random weights, for compare.py to time.

It has the base model's tokenizer, so that both read the same windows.
"""

import sys

import torch
import transformers
from measure import BASE_MODEL

# transformers 4 scripts DeBERTa's helpers on import, which this PyTorch cannot do.
vars(torch.jit)["script"] = lambda function: function


def main() -> None:
    config = transformers.DebertaV2Config(
        vocab_size=128_100,
        hidden_size=768,
        intermediate_size=3072,
        num_hidden_layers=12,
        num_attention_heads=12,
        relative_attention=True,
        position_buckets=256,
        share_att_key=True,
        pos_att_type=["p2c", "c2p"],
        norm_rel_ebd="layer_norm",
        position_biased_input=False,
    )
    torch.manual_seed(0)
    transformers.AutoModelForQuestionAnswering.from_config(config).save_pretrained(sys.argv[1])
    transformers.AutoTokenizer.from_pretrained(BASE_MODEL).save_pretrained(sys.argv[1])


if __name__ == "__main__":
    main()
