schema: 1
boards: [rpi4]
models:
  - path: detector.tflite # get_model.py fetches it
    via: delegate
application:
  name: detector
  version: 1.0.0
  python: detector
  requirements: requirements.txt
  health: python3 -m detector --self-test
  service: python3 -m detector --folder "$NNSHIP_DATA/pictures"
