schema: 1
boards: [rpi4]
application:
  name: classify
  cmake: .
  packages: [libstb-dev]
  # nnship's own small model, whose classes mean nothing. The README puts a trained one in its place.
  models: [builtin]
  health: classify --model models/builtin-int8.tflite --self-test
  # With classify.service installed on the board:
  # restart: systemctl --user try-restart classify
