from wordmover._support import jit

jit.checks_types = True
