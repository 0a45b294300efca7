description: InfiniBand
