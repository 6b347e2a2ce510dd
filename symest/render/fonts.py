"""The fonts that Korean needs, in order of preference."""

import re

HANGUL = re.compile("[\u1100-\u11ff\u3130-\u318f\uac00-\ud7a3]")
SERIF_FONTS = ("Noto Serif CJK KR", "Noto Serif KR", "NanumMyeongjo", "UnBatang", "AppleMyungjo", "Batang")
SANS_FONTS = ("Noto Sans CJK KR", "Noto Sans KR", "NanumGothic", "UnDotum", "Apple SD Gothic Neo", "Malgun Gothic")
FONT_ADVICE = "install a Korean font, such as Nanum or Noto CJK (on Debian or Ubuntu: apt install fonts-nanum)"
