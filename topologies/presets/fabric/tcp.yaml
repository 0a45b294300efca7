description: The kernel's TCP
