"""The everyday nouns that are known without being told. Authors add theirs as `synonyms`."""

# Each line holds names of one thing.
SYNONYMS = (
    "sofa, couch, settee",
    "tv, television",
    "phone, cell phone, mobile phone, smartphone, cellphone",
    "bicycle, bike",
    "motorcycle, motorbike",
    "airplane, aeroplane, plane",
    "car, automobile",
    "truck, lorry",
    "sailboat, sailing boat, sail boat",
    "refrigerator, fridge",
    "donut, doughnut",
    "rabbit, bunny",
    "handbag, purse",
    "backpack, rucksack",
    "rug, carpet",
    "sea, ocean",
    "road, street",
    "pavement, sidewalk",
    "grass, lawn, grassy",
    "snow, snowy",
    "sand, sandy",
    "cloud, cloudy",
    "rock, stone, boulder",
    "child, kid",
    "person, human, someone, somebody",
    "stove, cooker",
    "teddy bear, teddy",
    "potted plant, houseplant, house plant, pot plant",
    "picture, painting",
    "gift, present",
)

# A word, and the kinds of thing that it covers.
KINDS = {
    "animal": "bird, cat, dog, horse, cow, sheep, pig, goat, rabbit, bear, elephant, giraffe, "
    "zebra, lion, tiger, fox, deer, wolf, monkey, squirrel, mouse, fish, frog, turtle, snail, "
    "insect",
    "pet": "cat, dog, rabbit, hamster, parrot, goldfish",
    "bird": "penguin, flamingo, sparrow, robin, pigeon, dove, owl, parrot, duck, goose, swan, "
    "chicken, hen, rooster, eagle, crow, seagull, gull, ostrich, peacock, toucan, bluebird",
    "cat": "kitten",
    "dog": "puppy, poodle, dalmatian, beagle, labrador, dachshund",
    "bear": "polar bear, panda, grizzly",
    "fish": "goldfish, shark, salmon, clownfish",
    "insect": "bee, butterfly, ant, ladybird, ladybug, beetle",
    "person": "man, woman, child, lady",
    "child": "boy, girl, baby",
    "food": "fruit, vegetable, cake, bread, pizza, sandwich, hot dog, donut, cheese, egg, cookie",
    "fruit": "apple, pear, banana, orange, lemon, lime, grape, cherry, strawberry, peach, plum, "
    "pineapple, watermelon, melon, mango",
    "vegetable": "carrot, broccoli, potato, tomato, onion, pumpkin, cucumber",
    "cake": "cupcake",
    "plant": "potted plant, cactus, fern, flower, bush",
    "flower": "rose, tulip, daisy, sunflower, lily",
    "tree": "oak, pine, palm, fir, birch, willow",
    "vehicle": "car, truck, bus, van, train, bicycle, motorcycle, airplane, boat, tractor",
    "car": "taxi",
    "boat": "sailboat, ship, canoe, yacht, kayak, rowboat",
    "building": "house, skyscraper, tower, church, castle, barn, lighthouse",
    "house": "cottage, cabin",
    "furniture": "chair, table, sofa, bed, shelf, cabinet, bench, stool",
    "chair": "armchair, deckchair",
    "table": "desk",
    "shelf": "bookshelf",
    "cup": "mug, teacup",
    "bag": "handbag, backpack, suitcase",
    "ball": "football, basketball, baseball",
    "hat": "cap",
    "computer": "laptop",
    "toy": "teddy bear, doll, kite",
    "water": "sea, lake, river, pond",
}

# Compounds that are no kind of their last word: a hot dog is not a dog.
IDIOMS = (
    "hot dog, teddy bear, sea lion, sea horse, guinea pig, computer mouse, traffic light, "
    "ice cream, hot air balloon, rocking horse, fire hydrant"
)

# Known so that the noun before them is seen to be a mere modifier: "a dog bowl" names no dog.
OTHER_NOUNS = (
    "lamp, bowl, box, basket, bottle, glass, plate, pot, vase, jar, juice, pie, sign, cone, "
    "collar, leash, cage, nest, feeder, tank, door, window, wall, floor, frame, key, seat, stand, "
    "station, stop, shop, cloth, book, clock"
)
