schema: 1
boards: [rpi4]
application:
  name: classify
  cmake: .
  packages: [libstb-dev]
  # nnship's own small model, whose classes mean nothing. The README puts a trained one in its place.
  models: [builtin]
  health: classify --model models/builtin-int8.tflite --self-test
  # To keep it running, on a board with systemd:
  # service: classify --model models/builtin-int8.tflite --watch "$NNSHIP_DATA"
