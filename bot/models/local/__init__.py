"""Models on an OpenAI-compatible server: Ollama, llama.cpp, LM Studio, mlx-lm, vLLM."""
