"""Embedding models and rerankers, local or behind a service."""
