"""What annotators read unless the study file says otherwise.

Nothing here says how to treat content that a prompt leaves out: that is what the study measures.
"""

TITLE = "Do the pictures match the words?"

CONSENT = """\
This research study asks how people judge whether an image matches a short description.

- We store your answers and how long they took, under a random code. We do not store your name or
  your IP address.
- Your answers may be published, without anything that identifies you.
- Taking part is voluntary. Until you leave the last page you can withdraw, which erases your
  answers.

By continuing, you confirm that you are 18 or older and agree to take part.
"""

INSTRUCTIONS = """\
You will see one image at a time, with a description.

- Read the description, look at the image, and say **how well the image matches it**.
- Go by your own judgement. We are not asking how beautiful or realistic the image is.
- Take the time you need: you cannot go back to an earlier image.
"""

DEBRIEF = """\
A description never mentions everything that an image shows. Your answers help us learn when that
matters to people, and whether automatic measures agree with them.
"""

RATING_QUESTION = "How well does the image match the description?"
IMAGE_RANKING_QUESTION = "Order the images from the best match to the worst."
PROMPT_RANKING_QUESTION = "Order the descriptions from the best match to the worst."
MARKS_QUESTION = "Is any part of the image a problem?"
SCALE_LABELS = ("Not at all", "Poorly", "Partly", "Mostly", "Perfectly")

PRACTICE = (
    {
        "image": "builtin:kite",
        "prompt": "a red kite",
        "feedback": "The image shows what the description says, so a high rating fits.",
    },
    {
        "image": "builtin:key",
        "prompt": "a slice of watermelon",
        "feedback": "The image shows nothing that the description says, so a low rating fits.",
    },
)
BUILTIN_IMAGES = {"builtin:kite": "practice/kite.svg", "builtin:key": "practice/key.svg"}
