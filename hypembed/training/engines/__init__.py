"""The engines that take training steps on the CPU or on any torch device."""
