"""The colours that a label can name."""

_TABLE = """
white:f2f1ee ivory:f1ecdc cream:eee3c8 beige:d6c5a8 sand:d3bd96 taupe:9c8d7f greige:b8b0a3
grey:949494 gray:949494 silver:bcbec0 charcoal:45474a anthracite:3c3f42 black:1f1f20
brown:75513a tan:b98c5e cognac:9a5a2c caramel:b0733a chocolate:503424
red:b02a28 burgundy:6b2230 maroon:67242a rust:a2502c orange:dd7a2a coral:e4806c peach:efb899
pink:e5a3b1 blush:e5c0bb yellow:e8cb42 mustard:c79f2e ochre:c28f34 gold:c9a445 golden:c9a445
green:4a8552 sage:9ba88c olive:77763c mint:b3ddc3 emerald:1c7354 forest:2d5038
teal:237478 turquoise:45b8b5 blue:3f69a8 navy:202e52 cobalt:2349a0 indigo:33386e
purple:6c4790 violet:7c58a8 lavender:b7a9d3 lilac:c0a6cf plum:623a58
"""
COLOURS = {
    name: tuple(bytes.fromhex(code)) for name, code in (e.split(":") for e in _TABLE.split())
}
"""A usual sRGB value of each, as a surface has it under white light."""

TONES = {"light": 1, "pale": 1, "bleached": 1, "whitewashed": 1, "dark": -1, "deep": -1}
