schema: 1
extends: rock5b
description: Orange Pi 5, RK3588S
