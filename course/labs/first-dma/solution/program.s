        dma     GET, $10, $11, 1024
        wait
        dma     PUT, $10, $12, 1024
        wait
        stop    0x2000
