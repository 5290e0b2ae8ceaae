"""Each component's smoke run: `smoke_run(board, device, root)` in the module of its name, with _ for -.

It returns what failed and then how, or nothing. `root` is the unpacked bundle on the device.
"""
