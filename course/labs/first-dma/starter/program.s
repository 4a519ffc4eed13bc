        # Get, wait, put and wait here.
        stop    0x2000
