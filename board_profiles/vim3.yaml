schema: 1
extends: odroid-n2plus
description: Khadas VIM3, A311D
