<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.kiln</groupId>
    <artifactId>kiln-server-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>kiln-protocol</artifactId>
  <description>The messages and framing between the front and its children.</description>

  <properties>
    <kiln.module>dev.kiln.protocol</kiln.module>
    <kiln.unpublished>false</kiln.unpublished>
    <kiln.undocumented>true</kiln.undocumented>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.kiln</groupId>
      <artifactId>kiln-proto</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>io.github.ascopes</groupId>
        <artifactId>protobuf-maven-plugin</artifactId>
        <configuration>
          <importPaths>
            <importPath>${kiln.root}/proto/api/src/main/protobuf</importPath>
          </importPaths>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>generate</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
