FROM python:3.13-bookworm AS build
COPY popword-*.tar.gz /source/
RUN python -m venv /popword && /popword/bin/pip install "$(echo /source/*.tar.gz)[home-assistant]"

FROM python:3.13-slim-bookworm
COPY --from=build /popword /popword
COPY run.py /
ENV POPWORD_CACHE=/data/cache
CMD ["/popword/bin/python", "/run.py"]
