name: @company:lower@-${ENVIRONMENT}

services:
  web:
    image: registry.@domain@/web:${WEB_VERSION}
    ports: ["127.0.0.1:3000:3000"]
    depends_on: [api]
  api:
    image: registry.@domain@/api:${API_VERSION}
    ports: ["127.0.0.1:@port@:8000"]
    environment:
      DATABASE_URL: postgresql://app:${DB_PASSWORD:?}@db/app
      LOG_LEVEL: ${LOG_LEVEL}
    volumes: ["uploads:/var/lib/api/uploads"]
    depends_on: [db]
  db:
    image: postgres:15
    environment:
      POSTGRES_USER: app
      POSTGRES_PASSWORD: ${DB_PASSWORD:?}
    volumes: ["db-data:/var/lib/postgresql/data"]

volumes:
  db-data:
  uploads:
