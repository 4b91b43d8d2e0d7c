<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.kiln</groupId>
    <artifactId>kiln-sdk-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>kiln-bom</artifactId>
  <packaging>pom</packaging>
  <description>The versions of Kiln's artifacts that go together.</description>

  <properties>
    <kiln.unpublished>false</kiln.unpublished>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.kiln</groupId>
        <artifactId>kiln-proto</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.kiln</groupId>
        <artifactId>kiln-sdk</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.kiln</groupId>
        <artifactId>kiln-sdk-dialects</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.kiln</groupId>
        <artifactId>kiln-sdk-arrow</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.kiln</groupId>
        <artifactId>kiln-sdk-cuda</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.kiln</groupId>
        <artifactId>kiln-sdk-shaded</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.kiln</groupId>
        <artifactId>kiln-embedded</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.kiln</groupId>
        <artifactId>kiln-embedded-shaded</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>flatten-maven-plugin</artifactId>
          <configuration>
            <updatePomFile>true</updatePomFile>
            <!-- Its own list alone: the parent's versions of other libraries would be forced on whoever imports it. -->
            <pomElements>
              <dependencyManagement>interpolate</dependencyManagement>
              <dependencies>remove</dependencies>
            </pomElements>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
