schema: 1
extends: rpi4
description: Raspberry Pi 4 with the two example plug-ins
gles: true
plugins: [max_alpha.cpp, scale_shift]
