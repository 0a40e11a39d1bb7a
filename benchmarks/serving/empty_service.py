"""The floor for serving speed: a FastAPI route that ignores its request and returns a constant."""

from fastapi import FastAPI

app = FastAPI()


@app.post("/recommend")
async def recommend() -> dict[str, list[str]]:
    return {"items": list("0123456789")}
