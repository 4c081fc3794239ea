"""What one node knows and does. Arrays in, arrays out: no Ray, socket, file or clock."""
