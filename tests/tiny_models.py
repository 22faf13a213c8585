"""Models of the real architectures, with a few thousand random weights, saved to a folder."""

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

WORDS = "Yes No 1 2 3 4 5 A photo depicts Does this figure show item decoy shared 0 a cat image"
SIZES = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1}
SIZES |= {"num_attention_heads": 2, "initializer_range": 0.5}
VISION = {**SIZES, "image_size": 16, "patch_size": 4}
TEXT = {**SIZES, "vocab_size": 64, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 3}
TEXT_LENGTH = 16
CHAT = (
    "{% for part in messages[0]['content'] %}"
    "{{ part['text'] if part['type'] == 'text' else '<image>' }}"
    "{% endfor %} A"
)


def tokenizer(ending="", **more):
    words = ["<pad>", "<s>", "<unk>", "</s>", *WORDS.split()]
    core = Tokenizer(models.WordLevel({word: i for i, word in enumerate(words)}, "<unk>"))
    core.pre_tokenizer = pre_tokenizers.Whitespace()
    core.post_processor = processors.TemplateProcessing(f"$A {ending}".strip(), None, [("</s>", 3)])
    special = {"pad_token": "<pad>", "unk_token": "<unk>", "eos_token": "</s>"}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core, **special, **more)


def siglip():
    text = TEXT | {"max_position_embeddings": TEXT_LENGTH}
    config = transformers.SiglipConfig(text_config=text, vision_config=VISION)
    images = transformers.SiglipImageProcessorPil(size={"height": 16, "width": 16})
    words = tokenizer("</s>", model_max_length=TEXT_LENGTH, model_input_names=["input_ids"])
    return transformers.SiglipModel(config), transformers.SiglipProcessor(images, words)


def clip():
    text = TEXT | {"max_position_embeddings": TEXT_LENGTH}
    config = transformers.CLIPConfig(text_config=text, vision_config=VISION, projection_dim=8)
    images = transformers.CLIPImageProcessorPil(size={"shortest_edge": 16}, crop_size=16)
    return transformers.CLIPModel(config), transformers.CLIPProcessor(images, tokenizer("</s>"))


def smolvlm():
    sizes = {"size": {"longest_edge": 32}, "max_image_size": {"longest_edge": 16}}
    images = transformers.Idefics3ImageProcessorPil(**sizes)
    processor = transformers.Idefics3Processor(images, tokenizer(), 4, chat_template=CHAT)
    config = transformers.Idefics3Config(
        text_config=TEXT | {"model_type": "llama"},
        vision_config=VISION,
        image_token_id=processor.image_token_id,
        pad_token_id=0,
        initializer_range=0.5,
    )
    return transformers.Idefics3ForConditionalGeneration(config), processor


def llava():
    images = transformers.CLIPImageProcessorPil(size={"shortest_edge": 16}, crop_size=16)
    words = tokenizer(extra_special_tokens={"image_token": "<image>"})
    processor = transformers.LlavaProcessor(
        images, words, 4, "default", CHAT, num_additional_image_tokens=1
    )
    config = transformers.LlavaConfig(
        text_config=TEXT | {"model_type": "llama"},
        vision_config=VISION | {"model_type": "clip_vision_model", "num_hidden_layers": 2},
        image_token_index=processor.image_token_id,
    )
    return transformers.LlavaForConditionalGeneration(config), processor


def save_tiny_models(folder):
    torch.set_num_threads(1)
    for build in (siglip, clip, smolvlm, llava):
        torch.manual_seed(0)
        for part in build():
            part.save_pretrained(folder / build.__name__)
    return folder
