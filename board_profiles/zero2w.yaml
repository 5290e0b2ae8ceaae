schema: 1
extends: rpi3
description: Raspberry Pi Zero 2 W
