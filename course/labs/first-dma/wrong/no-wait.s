# The put starts before the get has ended.
        dma     GET, $10, $11, 1024
        dma     PUT, $10, $12, 1024
        wait
        stop    0x2000
