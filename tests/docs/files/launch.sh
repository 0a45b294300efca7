export NCCL_ALGO=Ring
