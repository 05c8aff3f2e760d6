"""The pages that put a model to use."""

from fastapi import APIRouter

router = APIRouter(prefix="/use")
