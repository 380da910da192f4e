# The server. docs/serving.md has the command that runs it.
FROM rust:1.100-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

# It has the certificates that PostgreSQL's TLS needs, and time zones.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /source/target/release/prefrank /usr/local/bin/prefrank
WORKDIR /data
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/prefrank"]
CMD ["serve", "model.prefrank", "--host", "0.0.0.0"]
